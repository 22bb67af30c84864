// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "analysis/frames.h"

/* A lock's function is among so many of the program's innermost frames. */
#define LOCK_DEPTH	4

/* The beginnings of names. Leading underscores do not count. */
static const char *const libraries[] = {
	"libc.so", "libc-", "libpthread", "ld-linux", "ld-musl", "ld-2.", "libstdc++", "[vdso]",
	NULL
};

static const char *const event_functions[] = {
	"pthread_cond_", "GI___pthread_cond_", "pthread_join", "pthread_clockjoin", "sem_",
	"new_sem_", "pthread_barrier_", "cnd_", "std::condition_variable", "runtime.notesleep",
	"runtime.notetsleep", NULL
};

/* Waits for a lock that the words of their names do not give away. */
static const char *const lock_functions[] = {
	"pthread_rwlock_", "ProcSleep", "s_lock", "perform_spin_delay", "take_gil", NULL
};

static const char *const compilers_suffixes[] = {
	".isra", ".part", ".cold", ".constprop", ".lto_priv", ".llvm", ".abi0", NULL
};

enum word_class {
	WORD_LOCK = 1,
	WORD_LOCK_TYPE = 2,
	WORD_ENTER = 4,
	WORD_MANNER = 8,	/* in which a lock is taken */
	WORD_WAIT = 16,
	WORD_SPIN = 32,
	WORD_HELD = 64,		/* the function has the lock already, or does more than take it */
	WORD_THREAD = 128,
};

static const struct {
	enum word_class class;
	const char *words;
} word_classes[] = {
	{ WORD_LOCK, " lock rlock wlock rdlock wrlock timedlock clocklock spinlock " },
	{ WORD_LOCK_TYPE, " lock mutex monitor rwlock synchronizer " },
	{ WORD_ENTER, " acquire enter reenter " },
	{ WORD_MANNER, " acquire contended slow slowpath shared exclusive timed full wait " },
	{ WORD_WAIT, " wait " },
	{ WORD_SPIN, " spin spinlock backoff " },
	{ WORD_HELD, " with without under hold holds holding held holder owner and no unlock " },
	{ WORD_THREAD, " thread main loop worker manager daemon " },
};

/* The classes of the words of a name such as "ObjectMonitor::EnterI(JavaThread*)". */
struct words {
	u32 all;
	u32 own;	/* after the last class or namespace */
	u32 last;
};

static bool is_one_of(const char *name, const char *const *beginnings)
{
	name += strspn(name, "_");
	for (; *beginnings; beginnings++) {
		if (starts_with(name, *beginnings))
			return true;
	}
	return false;
}

u64 frame_kinds(const struct profile *profile, const struct frame *frame)
{
	static struct dict known;
	const char *name = profile_string(profile, frame->name);
	u32 before = known.nr;
	struct dict_entry *entry = dict_add(&known, name, strlen(name));

	if (known.nr != before)
		entry->value = sp_function_kinds(name, SP_FN_ALL);
	return entry->value;
}

u64 stack_kinds(const struct profile *profile, u32 kstack)
{
	struct stack stack = profile_stack(profile, kstack);
	u64 kinds = 0;

	for (u32 i = 0; i < stack.nr; i++)
		kinds |= frame_kinds(profile, frame_at(profile, stack, i));
	return kinds;
}

const char *stack_syscall(const struct profile *profile, u32 kstack)
{
	static const char *const prefixes[] = SP_SYSCALL_PREFIXES;
	struct stack stack = profile_stack(profile, kstack);

	for (u32 i = stack.nr; i--;) {
		const char *name = profile_string(profile, frame_at(profile, stack, i)->name);

		for (size_t j = 0; j < ARRAY_SIZE(prefixes); j++) {
			if (starts_with(name, prefixes[j]) && !strchr(name, '.'))
				return name + strlen(prefixes[j]);
		}
	}
	return "";
}

bool is_in_library(const struct profile *profile, const struct frame *frame)
{
	const char *file = profile_string(profile, frame->module);
	const char *slash = strrchr(file, '/');

	return is_one_of(slash ? slash + 1 : file, libraries);
}

/* Reads the word at *@text, in snake_case or CamelCase, and returns its classes. */
static u32 read_word(const char **text)
{
	const unsigned char *start = (const void *)*text, *end = start + 1;
	char word[16] = " ";
	u32 classes = 0;

	while (isupper(*end) && isupper(end[-1]) && !islower(end[1]))
		end++;
	while (islower(*end))
		end++;
	*text = (const char *)end;
	if ((size_t)(end - start) + 3 > sizeof(word))
		return 0;
	for (long i = 0; i < end - start; i++)
		word[i + 1] = (char)tolower(start[i]);
	word[end - start + 1] = ' ';
	for (size_t i = 0; i < ARRAY_SIZE(word_classes); i++)
		classes |= strstr(word_classes[i].words, word) ? word_classes[i].class : 0;
	return classes;
}

static struct words read_words(const char *name)
{
	struct words words = {};
	int brackets = 0;

	/* Parameters say nothing, but Go has the type of a method in parentheses. */
	for (const char *c = name; *c && (*c != '(' || c[1] == '*');) {
		if (*c == '.' && is_one_of(c, compilers_suffixes))
			break;
		brackets += (*c == '<') - (*c == '>');
		if (!brackets && isalpha((unsigned char)*c)) {
			words.last = read_word(&c);
			words.own |= words.last;
			words.all |= words.last;
			continue;
		}
		if (!brackets && (*c == ':' || *c == '.'))
			words.own = 0;
		c++;
	}
	return words;
}

static bool takes_lock(const char *name, u64 kinds)
{
	struct words words = read_words(name);

	if (is_one_of(name, lock_functions))
		return true;
	if ((words.own & WORD_HELD) || (words.last & WORD_THREAD))
		return false;
	/* A lock's holder is found in these too, and so the name must say more. */
	if (!(kinds & (SP_FN(FUTEX) | SP_FN(SYSV_SEMAPHORE))))
		return (words.own & WORD_LOCK) &&
		       (words.own & (kinds & SP_FN(SLEEP) ? WORD_SPIN : WORD_SPIN | WORD_WAIT));
	return (words.last & WORD_LOCK) || ((words.own & WORD_LOCK) && (words.own & WORD_MANNER)) ||
	       ((words.all & WORD_LOCK_TYPE) && (words.own & WORD_ENTER));
}

const struct frame *find_lock_frame(const struct profile *profile, u32 ustack, u64 kinds)
{
	struct stack stack = profile_stack(profile, ustack);
	u32 depth = 0;

	if (!(kinds & (SP_FN(FUTEX) | SP_FN(SYSV_SEMAPHORE) | SP_FN(SLEEP) | SP_FN_IDLE)))
		return NULL;
	for (u32 i = 0; i < stack.nr && depth < LOCK_DEPTH; i++) {
		const struct frame *frame = frame_at(profile, stack, i);

		if (!(frame->flags & (FRAME_MARK | FRAME_UNNAMED)) &&
		    takes_lock(profile_string(profile, frame->name), kinds))
			return frame;
		depth += !is_in_library(profile, frame);
	}
	return NULL;
}

bool awaits_event(const struct profile *profile, u32 ustack)
{
	struct stack stack = profile_stack(profile, ustack);

	for (u32 i = 0; i < stack.nr; i++) {
		if (is_one_of(profile_string(profile, frame_at(profile, stack, i)->name),
			      event_functions))
			return true;
	}
	return false;
}
