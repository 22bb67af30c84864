// SPDX-License-Identifier: GPL-2.0
#include <curses.h>
#include <locale.h>
#include <wchar.h>

#include "model/import.h"
#include "views/top_screen.h"
#include "views/view.h"

#define HEAD_LINES	3
#define WIDE_COLUMNS	100	/* from here on there is room for the process's id */
#define KEY_ESCAPE	27
#define ESCAPE_MS	50

enum mode { MODE_LIST, MODE_FILTER, MODE_STACKS };

static struct {
	SCREEN *terminal;
	enum mode mode;
	bool paused;
	struct selection selection;
	char filter[64];

	/* The interval that is shown. */
	struct profile profile;
	struct tasks tasks;
	struct listing listing;
	struct clock_text clock;
	u64 window_ns;
	char *warning;

	size_t cursor;		/* in the listing */
	size_t first;		/* its row at the top */
	u32 tid;		/* the cursor follows this thread, once it was moved */
	char *stacks;		/* that thread's row, and then its stacks */
	size_t stacks_first;
	bool stacks_stale;
} top;

static size_t body_lines(void)
{
	return max_u64(excess(LINES, HEAD_LINES + 1), 1);
}

/* Fills line @y with as much of @text as fits, up to its end or a newline. */
static void put_line(int y, const char *text, attr_t attributes)
{
	size_t left = strcspn(text, "\n");
	mbstate_t state = {};
	int x = 0;

	if (move(y, 0) == ERR)
		return;
	attrset(attributes);
	while (left) {
		wchar_t c;
		size_t size = mbrtowc(&c, text, left, &state);
		int width = size <= left ? wcwidth(c) : -1;

		if (x + abs(width) > COLS)
			break;
		/* The locale may not be one of UTF-8. */
		if (width < 0) {
			state = (mbstate_t){};
			for (size = 1; (text[size] & 0xc0) == 0x80; size++)
				;
			addch('?');
		} else {
			addnstr(text, (int)size);
		}
		x += abs(width);
		text += size;
		left -= size;
	}
	if (x < COLS)
		hline(' ' | attributes, COLS - x);
	attrset(A_NORMAL);
}

static void put_and_free(int y, char *text, attr_t attributes)
{
	put_line(y, text, attributes);
	free(text);
}

static void draw_head(void)
{
	char *summary = listing_summary(&top.listing), *heading;
	int start, length;

	if (top.tasks.profile)
		put_and_free(0, xasprintf("%s  %s", top.clock.text, summary), A_BOLD);
	else
		put_line(0, "Tracing the first interval...", A_BOLD);
	free(summary);
	put_and_free(1, xasprintf("%% of the interval, by %s%s%s%s%s%s%s%s",
				  column_names[top.selection.sort],
				  top.selection.reverse ? ", reversed" : "",
				  top.selection.no_idle ? "; no idle threads" : "",
				  *top.filter ? "; filter: " : "", top.filter,
				  top.paused ? "; PAUSED" : "",
				  top.warning ? "; " : "", top.warning ? top.warning : ""),
		     top.warning ? A_BOLD : A_NORMAL);

	heading = listing_heading(COLS >= WIDE_COLUMNS, top.selection.sort, &start, &length);
	put_and_free(2, heading, A_REVERSE);
	mvchgat(2, start, length, A_BOLD | A_UNDERLINE, 0, NULL);
}

static void draw_list(void)
{
	size_t lines = body_lines();

	top.first = min_u64(top.first, min_u64(top.cursor, excess(top.listing.nr, lines)));
	top.first = max_u64(top.first, excess(top.cursor + 1, lines));
	for (size_t i = top.first; i < top.listing.nr && i < top.first + lines; i++)
		put_and_free(HEAD_LINES + (int)(i - top.first),
			     listing_row(&top.listing, top.listing.rows[i], COLS >= WIDE_COLUMNS),
			     i == top.cursor ? A_REVERSE : A_NORMAL);
	if (top.tasks.profile && !top.listing.nr)
		put_line(HEAD_LINES, "No thread matches.", A_NORMAL);
}

/* The thread's row stays, and its stacks scroll. */
static void draw_stacks(void)
{
	size_t nr = 0, lines = body_lines() - 1;
	const char *line;

	for (line = top.stacks; *line; line++)
		nr += *line == '\n';
	top.stacks_first = min_u64(top.stacks_first, excess(nr - 1, lines));
	put_line(HEAD_LINES, top.stacks, A_BOLD);
	line = strchr(top.stacks, '\n') + 1;
	for (size_t i = 0; *line && i < top.stacks_first + lines; i++) {
		if (i >= top.stacks_first)
			put_line(HEAD_LINES + 1 + (int)(i - top.stacks_first), line,
				 *line == ' ' ? A_NORMAL : A_BOLD);
		line = strchr(line, '\n') + 1;
	}
}

static void draw(void)
{
	erase();
	draw_head();
	if (top.mode == MODE_STACKS) {
		draw_stacks();
		put_and_free(LINES - 1, xasprintf("%sEsc back  Up/Down scroll  Space pause  q quit",
						  top.stacks_stale ? "It has gone.  " : ""), A_REVERSE);
	} else {
		draw_list();
		put_and_free(LINES - 1, top.mode == MODE_FILTER ?
			     xasprintf("Name or id: %s_", top.filter) :
			     xasprintf("Enter stacks  </> sort  r reverse  / filter  i idle  Space pause  q quit"),
			     A_REVERSE);
	}
	refresh();
}

/* The stacks of a thread that has exited stay as they were. */
static void read_stacks(void)
{
	const struct task *task = tasks_find(&top.tasks, top.tid);
	size_t size;
	char *row;
	FILE *out;

	top.stacks_stale = !task;
	if (!task)
		return;
	free(top.stacks);
	out = xmemstream(&top.stacks, &size);
	row = listing_row(&top.listing, task, COLS >= WIDE_COLUMNS);
	fprintf(out, "%s\n", row);
	free(row);
	listing_print_stacks(out, &top.listing, task);
	if (fclose(out))
		die("out of memory");
}

static void relist(void)
{
	if (!top.tasks.profile)
		return;
	top.selection.filter = top.filter;
	listing_fill(&top.listing, &top.tasks, top.window_ns, &top.selection);
	top.cursor = min_u64(top.cursor, excess(top.listing.nr, 1));
	for (size_t i = 0; i < top.listing.nr; i++) {
		if (top.listing.rows[i]->tid == top.tid)
			top.cursor = i;
	}
	if (top.mode == MODE_STACKS)
		read_stacks();
}

static void go_to_top(void)
{
	top.cursor = 0;
	top.tid = 0;
}

/* Moves @position if @key is one that does. */
static bool scroll_by(int key, size_t *position, size_t last)
{
	if (key == KEY_UP || key == 'k')
		*position = excess(*position, 1);
	else if (key == KEY_DOWN || key == 'j')
		*position += 1;
	else if (key == KEY_PPAGE)
		*position = excess(*position, body_lines());
	else if (key == KEY_NPAGE)
		*position += body_lines();
	else if (key == KEY_HOME || key == 'g')
		*position = 0;
	else if (key == KEY_END || key == 'G')
		*position = last;
	else
		return false;
	*position = min_u64(*position, last);
	return true;
}

static bool is_enter(int key)
{
	return key == '\n' || key == '\r' || key == KEY_ENTER;
}

static bool is_erase(int key)
{
	return key == KEY_BACKSPACE || key == '\b' || key == 0x7f;
}

static void list_key(int key)
{
	bool left = key == '<' || key == KEY_LEFT;

	if (scroll_by(key, &top.cursor, excess(top.listing.nr, 1)) || is_enter(key)) {
		if (!top.listing.nr)
			return;
		top.tid = top.listing.rows[top.cursor]->tid;
		if (is_enter(key)) {
			top.mode = MODE_STACKS;
			top.stacks_first = 0;
		}
		return;
	}

	if (left || key == '>' || key == KEY_RIGHT)
		top.selection.sort =
			(top.selection.sort + (left ? NR_COLUMNS - 1 : 1)) % NR_COLUMNS;
	else if (key == 'r')
		top.selection.reverse = !top.selection.reverse;
	else if (key == 'i')
		top.selection.no_idle = !top.selection.no_idle;
	else if (key == '/' || key == KEY_ESCAPE)
		*top.filter = '\0';
	else
		return;
	if (key == '/')
		top.mode = MODE_FILTER;
	go_to_top();
}

static void filter_key(int key)
{
	size_t length = strlen(top.filter);

	if (is_enter(key) || key == KEY_ESCAPE) {
		top.mode = MODE_LIST;
		if (key == KEY_ESCAPE)
			length = 0;
	} else if (is_erase(key)) {
		while (length && (top.filter[--length] & 0xc0) == 0x80)
			;
	} else if (key >= ' ' && key <= 0xff && length + 1 < sizeof(top.filter)) {
		top.filter[length++] = (char)key;
	}
	top.filter[length] = '\0';
	go_to_top();
}

bool screen_input(bool readable)
{
	int key = getch();

	/* Readable with nothing to read: the terminal is gone. */
	if (key == ERR)
		return !readable;
	for (; key != ERR; key = getch()) {
		if (key == KEY_RESIZE || key == ('L' & 0x1f))
			clearok(curscr, TRUE);
		else if (top.mode == MODE_FILTER)
			filter_key(key);
		else if (key == 'q')
			return false;
		else if (key == ' ')
			top.paused = !top.paused;
		else if (top.mode == MODE_LIST)
			list_key(key);
		else if (key == KEY_ESCAPE || key == KEY_LEFT || is_enter(key) || is_erase(key))
			top.mode = MODE_LIST;
		else
			scroll_by(key, &top.stacks_first, INT32_MAX);
		relist();
	}
	draw();
	return true;
}

static char *first_loss(const struct profile *profile)
{
	const struct counter *counter;

	table_for_each(counter, &profile->tables[TABLE_COUNTERS]) {
		char *loss = profile_loss(profile, counter);

		if (loss)
			return loss;
	}
	return NULL;
}

void screen_update(const struct profile *profile)
{
	if (top.paused && top.tasks.profile)
		return;
	tasks_free(&top.tasks);
	profile_free(&top.profile);
	profile_copy(&top.profile, profile, BIT(TABLE_THREADS) | BIT(TABLE_OFFWAKE));
	tasks_init(&top.tasks, &top.profile);
	top.window_ns = profile_window_ns(profile);
	top.clock = profile_clock(profile, profile->end_ns, 0);
	free(top.warning);
	top.warning = first_loss(profile);
	relist();
	draw();
}

void screen_open(const struct selection *selection)
{
	static char messages[BUFSIZ];

	setlocale(LC_CTYPE, "");
	top.terminal = newterm(NULL, stdout, stdin);
	if (!top.terminal)
		die("this terminal's type is unknown; set TERM, or give --batch");
	atexit(screen_close);
	setvbuf(stderr, messages, _IOFBF, sizeof(messages));
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	set_escdelay(ESCAPE_MS);
	curs_set(0);

	profile_init(&top.profile);
	top.selection = *selection;
	snprintf(top.filter, sizeof(top.filter), "%s", selection->filter ? selection->filter : "");
	draw();
}

void screen_close(void)
{
	if (!top.terminal)
		return;
	endwin();
	delscreen(top.terminal);
	fflush(stderr);
	tasks_free(&top.tasks);
	profile_free(&top.profile);
	listing_free(&top.listing);
	free(top.warning);
	free(top.stacks);
	memset(&top, 0, sizeof(top));
}
