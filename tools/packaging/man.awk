# SPDX-License-Identifier: GPL-2.0
# Turns the help of every command into two sections of the man page. Flags that
# all tracing commands have are listed once, in the words of most of them.

function roff(text)
{
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	return text ~ /^[.']/ ? "\\&" text : text
}

function print_flag(c, f,	words, n, i, line)
{
	n = split(head[c, f], words, " ")
	for (i = 1; i <= n; i++)
		line = line (i > 1 ? " " : "") (words[i] ~ /^-/ ? "\\fB" : "\\fI") roff(words[i]) "\\fR"
	print ".TP\n" line "\n" roff(help[c, f])
}

function is_common(c, f)
{
	return traces[c] && users[name[c, f]] == nr_tracing
}

/^Usage: / {
	command[++nr] = $3
	synopsis[nr] = substr($0, index($0, "[OPTIONS]"))
	nr_tracing += traces[nr] = /PROGRAM/
	next
}
/^Formats: / {
	formats[nr] = $0
	next
}
/^[^ ]/ {
	summary[nr] = $0
}
# The help of a long flag has a line of its own.
/^       / {
	sub(/^ */, "")
	help[nr, flags[nr]] = $0
	next
}
/^ / {
	f = ++flags[nr]
	sub(/^ */, "")
	split($0, parts, /   */)
	head[nr, f] = parts[1]
	help[nr, f] = parts[2]
	name[nr, f] = $1 ~ /,$/ ? $2 : $1
	users[name[nr, f]] += traces[nr]
}

END {
	for (c = 1; c <= nr; c++) {
		for (f = 1; f <= flags[c]; f++)
			votes[head[c, f] help[c, f]] += traces[c]
	}
	print ".SH TRACING OPTIONS"
	print "Every command that can run a\n.I PROGRAM\ntakes these."
	for (c = 1; c <= nr; c++) {
		for (f = 1; f <= flags[c]; f++) {
			# A letter is common only if every command has it.
			least = head[c, f] ~ /^--/ ? int(nr_tracing / 2) + 1 : nr_tracing
			if (is_common(c, f) && !(name[c, f] in listed) &&
			    votes[head[c, f] help[c, f]] >= least) {
				listed[name[c, f]] = head[c, f] help[c, f]
				print_flag(c, f)
			}
		}
	}
	print ".SH COMMANDS"
	for (c = 1; c <= nr; c++) {
		print ".SS " command[c] " \\fR" roff(synopsis[c])
		print roff(summary[c])
		if (c in formats)
			print roff(formats[c])
		for (f = 1; f <= flags[c]; f++) {
			if (!is_common(c, f) || listed[name[c, f]] != head[c, f] help[c, f])
				print_flag(c, f)
		}
	}
}
