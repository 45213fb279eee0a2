# Bash completion for gpuring, gpuring-exporter and gpuring-sampler. It asks the programs for
# their commands, flags and boards.
# shellcheck shell=bash disable=SC2154 # _init_completion sets cur, prev, words and cword

_gpuring_offer()
{
	mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

# Prints the first word of each indented line.
_gpuring_listed()
{
	sed -n 's/^  \([a-z][a-z0-9-]*\)  .*/\1/p'
}

_gpuring_value()
{
	case $prev in
	--simulate)
		_gpuring_offer "$("$1" list --boards 2>/dev/null | sed '/^Workloads/q' | _gpuring_listed)"
		_filedir
		;;
	--format | -f)
		if [[ $1 == *-exporter ]]; then
			_gpuring_offer 'json perfetto prometheus traced'
		elif [[ $prev == --format ]]; then
			_gpuring_offer 'json perfetto'
		else
			return 1
		fi
		;;
	--set-switches) _gpuring_offer 'true false' ;;
	--pid | --tid) _pids ;;
	--state-dir) _filedir -d ;;
	--output | -o | --config | --bundle | --*socket) _filedir ;;
	--period | -p | --duration | -d | --history | --last | --counters | -c | --fail-if) ;;
	*) return 1 ;;
	esac
}

_gpuring()
{
	local cur prev words cword position command=()
	_init_completion || return

	for ((position = 2; position < cword; position++)); do
		if [[ ${words[position]} == -- ]]; then
			_command_offset $((position + 1))
			return
		fi
	done
	if [[ ${1##*/} == gpuring ]]; then
		if ((cword == 1)); then
			_gpuring_offer "$("$1" --help | _gpuring_listed) --help --version"
			return
		fi
		command=("${words[1]}")
	fi

	_gpuring_value "$1" && return
	if [[ ${command[*]} == report && $cur != -* ]]; then
		_filedir jsonl
	else
		_gpuring_offer "$("$1" "${command[@]}" --help 2>/dev/null |
			grep -oE '^ {2,6}(-[a-z], )?--[a-z-]+(, --[a-z]+)?' | grep -oE -- '--[a-z-]+')"
	fi
}

complete -F _gpuring gpuring gpuring-exporter gpuring-sampler
