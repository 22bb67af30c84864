# SPDX-License-Identifier: GPL-2.0
# The benchmark's table. Fails if a row failed or missed its target.

function figure(number, unit)
{
	return number == "-" ? "-" : sprintf(unit ~ /^insn/ ? "%.0f" : "%.1f", number)
}

BEGIN {
	# Two bare runs differ by this many instructions for each event.
	RESOLUTION = 5
	format = "%-26s %8s %-12s  %-38s %-9s %s\n"
	printf format, "ROW", "VALUE", "UNIT", "BESIDE", "AT MOST", ""
}

{
	name = $1; unit = $2; target = $3; verdict = $5
	value[name] = $4
	beside = limit = ""
	if (split(target, part, ":") == 2) {
		target = part[1]
		other = value[part[2]]
		if ($4 != "-" && other != "-" && other > 0) {
			beside = sprintf("%.1f%% of %s", 100 * $4 / other, part[2])
			if (target != "")
				limit = other * target / 100
		}
	} else if (target != "-") {
		limit = target == 0 ? RESOLUTION : target
	}
	if ($4 != "-" && limit != "" && verdict !~ /^FAILED/)
		verdict = $4 + 0 <= limit + 0 ? "met" : "MISSED"
	bad += verdict ~ /^(MISSED|FAILED)/
	printf format, name, figure($4, unit), unit, beside, target == "-" ? "" : target, verdict
}

END {
	exit bad > 0
}
