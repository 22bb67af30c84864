# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Runs the parts of a suite, as many at once as there are cores, and adds up their results.

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
parts=0

# run_part NAME COMMAND...: print its output when it ends, and add the totals in
# that to the summary. A part that prints none is one test, and one that fails
# always adds a failure.
run_part()
{
	local total='^([0-9]+) passed, ([0-9]+) failed$' started=$SECONDS status=0 good bad
	local log=$work/${1//\//_}.log

	# The shell starts background jobs with SIGINT ignored.
	trap - INT
	"${@:2}" >"$log" 2>&1 </dev/null || status=$?
	if grep -aqE "$total" "$log"; then
		read -r good bad < <(grep -aE "$total" "$log" |
			awk '{ good += $1; bad += $3 } END { print good, bad }')
	else
		good=$((status == 0)) bad=0
	fi
	((status == 0 || bad)) || bad=1

	exec 9>"$work/lock"
	flock 9
	echo "# == $1"
	sed -E "/$total/d" "$log"
	echo "$good $bad" >>"$work/totals"
	{
		printf '%-22s pass:%-4d fail:%-3d %4d s\n' "$1" "$good" "$bad" $((SECONDS - started))
		sed -n 's/^ *not ok/  &/p' "$log"
	} >>"$work/summary"
}

# part NAME COMMAND...: start it as soon as a core is free.
part()
{
	while (($(jobs -pr | wc -l) >= $(nproc))); do
		wait -n || true
	done
	say "starting $1"
	run_part "$@" &
	((++parts))
}

# Wait for the parts and print their totals. Fails if any has failed.
sum_up()
{
	wait
	echo "# == summary, after $SECONDS s"
	sed 's/^/# /' "$work/summary"
	# A part that left no totals has failed.
	awk -v parts="$parts" '{ good += $1; bad += $2 }
		END { bad += parts - NR; print good " passed, " bad " failed"; exit bad > 0 }' \
		"$work/totals"
}
