# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2207
# Bash completion. Commands, flags and formats come from the tool's own help.

_schedprobe_commands()
{
	"$1" --help 2>/dev/null | sed -n 's/^  \([a-z][a-z0-9-]*\)  *[A-Z].*/\1/p'
}

# _schedprobe_flags HELP: a line "FLAG [ARGUMENT]" for each letter and long name.
_schedprobe_flags()
{
	awk '/^(  -[A-Za-z],|     ) --[a-z]/ {
		sub(/^ */, "")
		sub(/  .*/, "")
		if (sub(/,$/, "", $1))
			print $1, $3 "\n" $2, $3
		else
			print $1, $2
	}' <<<"$1"
}

_schedprobe_files()
{
	local IFS=$'\n'

	compopt -o filenames 2>/dev/null
	COMPREPLY=($(compgen "$1" -- "$2"))
}

# _schedprobe_value ARGUMENT WORD: by what the help calls the argument.
_schedprobe_value()
{
	local id

	case $1 in
	PID*|TID*)
		# Only the last of a list is completed.
		for id in /proc/[0-9]*; do
			id=${id#/proc/}
			[[ $id != "${2##*,}"* ]] || COMPREPLY+=("${2%"${2##*,}"}$id")
		done ;;
	FILE)	_schedprobe_files -f "$2" ;;
	DIR*)	_schedprobe_files -d "$2" ;;
	PATH)	_schedprobe_files -d "${2:-/sys/fs/cgroup/}" ;;
	esac
}

# _schedprobe_viewers TOOL: the commands that can follow "report FILE".
_schedprobe_viewers()
{
	_schedprobe_commands "$1" | grep -vxE 'record|report|diff|doctor'
}

# _schedprobe_recording: the index of the recording among the words of report, if it is given.
_schedprobe_recording()
{
	local i

	for ((i = 2; i < COMP_CWORD; i++)); do
		# Each flag of report takes a value.
		[[ ${COMP_WORDS[i - 1]} != --* && ${COMP_WORDS[i - 1]} != [=:] ]] || continue
		[[ ${COMP_WORDS[i]} == - || -e ${COMP_WORDS[i]/#\~\//$HOME/} ]] || continue
		echo "$i"
		return
	done
}

_schedprobe()
{
	local tool=${1/#\~\//$HOME/} word=$2 previous=$3 help flags argument i
	local name=${COMP_WORDS[1]} slice=

	COMPREPLY=()
	# Bash splits --flag=value in three.
	if [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then
		word='' previous=${COMP_WORDS[COMP_CWORD - 1]}
	elif [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	if ((COMP_CWORD == 1)) || [[ $COMP_CWORD == 2 && $previous == help ]]; then
		[[ $word != -* ]] || flags='--help --version'
		COMPREPLY=($(compgen -W "${flags-$(_schedprobe_commands "$tool")}" -- "$word"))
		return
	fi
	for ((i = 2; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		if ((i + 1 == COMP_CWORD)); then
			_schedprobe_files -c "$word"
		else
			_schedprobe_files -f "$word"
		fi
		return
	done

	# After its recording, report takes a command, and then that command's flags.
	[[ $name == report ]] && i=$(_schedprobe_recording) || i=
	if [[ $i ]]; then
		if ((i + 1 == COMP_CWORD)) && [[ $word != -* ]]; then
			COMPREPLY=($(compgen -W "$(_schedprobe_viewers "$tool")" -- "$word"))
			return
		fi
		name=${COMP_WORDS[i + 1]} slice=$'--since TIME\n--until TIME'
		[[ $name != -* ]] || name=offcputime
	fi

	help=$("$tool" help "$name" 2>/dev/null) || return 0
	flags=$({ _schedprobe_flags "$help"; echo "$slice"; } | awk 'NF && !seen[$1]++')
	argument=$(awk -v flag="$previous" '$1 == flag { print $2 }' <<<"$flags")
	if [[ $previous == --format ]]; then
		COMPREPLY=($(compgen -W "$(sed -n 's/^Formats: //p' <<<"$help" | tr -d ,.)" -- "$word"))
	elif [[ $argument ]]; then
		_schedprobe_value "$argument" "$word"
	elif [[ $word == -* ]]; then
		COMPREPLY=($(compgen -W "--help $(awk '{ print $1 }' <<<"$flags")" -- "$word"))
	elif [[ ${help%%$'\n'*} =~ \[(FILE|PID)[^\ ]*\] ]]; then
		_schedprobe_value "${BASH_REMATCH[1]}" "$word"
	fi
}

complete -F _schedprobe schedprobe
