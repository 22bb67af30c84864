// SPDX-License-Identifier: GPL-2.0
/*
 * Reads /proc/kallsyms from its input. For each line of module/functions.h that none of
 * the functions matches, prints the line's option, or "-", and its names.
 */
#include <stdio.h>
#include <string.h>

#include "../../module/functions.h"

#define NR_LINES	(sizeof(sp_functions) / sizeof(*sp_functions))
#define MAX_NAMES	64

/* By first letter, since there are 100,000 functions and the machine may be slow. */
static struct {
	const char *name;
	unsigned int line;
} names[256][MAX_NAMES];

int main(void)
{
	char found[NR_LINES] = {}, text[1024], *function;
	unsigned char nr[256] = {}, first;

	for (unsigned int i = 0; i < NR_LINES; i++) {
		for (const char *name = sp_functions[i].names; *name; name += strspn(name, " ")) {
			first = *name;
			if (nr[first] == MAX_NAMES)
				return 1;
			names[first][nr[first]].name = name;
			names[first][nr[first]++].line = i;
			name += strcspn(name, " ");
		}
	}
	while (fgets(text, sizeof(text), stdin)) {
		function = strchr(text, ' ');
		if (!function || (function[1] != 't' && function[1] != 'T'))
			continue;
		function += 3 + strspn(function + 3, "_");
		function[strcspn(function, "\t\n")] = '\0';
		first = *function;
		for (unsigned int i = 0; i < nr[first]; i++)
			found[names[first][i].line] |=
				sp_function_has_name(function, names[first][i].name);
	}
	for (unsigned int i = 0; i < NR_LINES; i++) {
		if (!found[i] && *sp_functions[i].option != '?')
			printf("%s %s\n", *sp_functions[i].option ? sp_functions[i].option : "-",
			       sp_functions[i].names);
	}
	return 0;
}
