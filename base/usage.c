#include "base/usage.h"

#include "base/log.h"

#include <stdio.h>

int usage_next_flag(int argc, char *const argv[], const char *letters, const struct option *flags,
		    const char *command)
{
	char quiet_letters[32];
	int position = optind ? optind : 1;
	bool mixed = *letters == '-';

	snprintf(quiet_letters, sizeof(quiet_letters), "%c:%s", mixed ? '-' : '+', letters + mixed);
	int flag = getopt_long(argc, argv, quiet_letters, flags, nullptr);
	if (flag == ':')
		log_error("%s needs a value; see '%s --help'", argv[position], command);
	else if (flag == '?')
		log_error("unknown flag %s; see '%s --help'", argv[position], command);
	return flag == ':' ? '?' : flag;
}

bool usage_has_no_operand(char *const argv[], const char *command)
{
	if (argv[optind])
		log_error("unexpected argument '%s'; see '%s --help'", argv[optind], command);
	return !argv[optind];
}
