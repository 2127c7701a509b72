# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# Bash completion for tcroce(8).

# Names come from sysfs and never pass through compgen -W, which would expand them.
_tcroce_names() {
	local path name

	for path in "/sys/class/$1"/*; do
		[[ -d $path && ${path##*/} == "$2"* ]] || continue
		printf -v name %q "${path##*/}"
		COMPREPLY+=("$name")
	done
}

_tcroce() {
	local word=${COMP_WORDS[COMP_CWORD]} last=${COMP_WORDS[COMP_CWORD - 1]}
	local command=${COMP_WORDS[1]} words='' options='' device_at=2

	COMPREPLY=()
	case $command in
	add) options='--name --type' device_at=0 ;;
	allow) options=--any ;;
	fault) options='--direction --qp --opcode --probability --seed --nth --time' device_at=3 ;;
	stats) options='--qp --json' ;;
	check)
		options='--json --suppress --seed --timeout --like --hca --vendor --fail --sweep'
		device_at=0
		;;
	doctor) options='--since --json' ;;
	status) options=--json ;;
	top) options='--interval --count' ;;
	trace) options='--qp --count --json' ;;
	cdi | drop-in | help | reasons | reload | unload) device_at=0 ;;
	esac

	case $COMP_CWORD:$command:$last in
	1:*)
		words='add allow cdi check del doctor drop-in fault help metrics reasons reload set'
		words+=' stats status top trace unload'
		;;
	*:--type) words='tcroce rxe' ;;
	*:--direction) words='rx tx' ;;
	*:--name | *:--qp | *:--opcode | *:--probability | *:--seed | *:--nth) ;;
	*:--interval | *:--count | *:--time | *:--since | *:--timeout | *:--hca | *:--fail) ;;
	*:--like) words='connectx-6 thor thor2 e810 ionic erdma portable' ;;
	*:--vendor) words=like ;;
	*:check:--) mapfile -t COMPREPLY < <(compgen -c -- "$word") ;;
	*:set:speed) words='auto 10 25 40 50 100 200 400 800' ;;
	2:fault:*) words='drop corrupt rnr delay reorder error flap fatal list clear' ;;
	2:reload:* | *:check:--json | *:--suppress) mapfile -t COMPREPLY < <(compgen -f -- "$word") ;;
	*:set:segmentation) words='auto kernel device none' ;;
	*:set:recovery | *:set:congestion | *:set:strict | *:set:firewall | *:set:full-frames)
		words='on off' ;;
	*)
		if [[ $word == -* ]]; then
			words="$options --help"
		elif [[ $command == add ]]; then
			_tcroce_names net "$word"
		elif ((COMP_CWORD == device_at)); then
			_tcroce_names infiniband "$word"
		elif [[ $command == set ]]; then
			words='segmentation recovery congestion strict firewall full-frames speed'
		else
			words=$options
		fi
		;;
	esac
	[[ ! $words ]] || mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -F _tcroce tcroce
