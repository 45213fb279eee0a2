/* gpuring-sampler: its command line, and the order in which it gives up privilege. */
#include "base/log.h"
#include "base/service.h"
#include "base/socket.h"
#include "base/text.h"
#include "base/usage.h"
#include "sampler/host.h"
#include "sampler/sandbox.h"
#include "sampler/server.h"
#include "sampler/switches.h"

#include <errno.h>
#include <grp.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRAM "gpuring-sampler"
#define CLIENT_GROUP "gpuring"

static const char help[] =
	"Usage: " PROGRAM " [OPTION]...\n"
	"Sample the GPUs into shared memory for local clients, while any is attached.\n"
	"\n"
	"  --config FILE        the settings (default " CONFIG_DEFAULT_PATH ", if it exists)\n"
	"  --socket PATH        where to listen (default $GPURING_SOCKET, else\n"
	"                       " PROTOCOL_DEFAULT_SOCKET ")\n"
	"  --state-dir DIR      where kernel switches' old values are saved\n"
	"                       (default /run/gpuring-sampler)\n"
	"  --set-switches BOOL  false forbids writing kernel switches (default true)\n"
	"  --history DURATION   keep this much of clock, load, heat, memory and processes\n"
	"  --exit-with-parent   stop when the program that started it ends\n"
	"  --check              check the settings and exit\n"
	"  --restore            put back the switches that a crash left set, and exit\n"
	"  --help, --version\n";

enum flag {
	SETTING_COUNT = 4,
	CONFIG,
	EXIT_WITH_PARENT,
	CHECK,
	RESTORE,
	HELP,
	VERSION
};

/* A setting's flag gives its own position here, and has its key's name. */
static const struct option flags[] = {
	{ "socket", required_argument, nullptr, 0 },
	{ "state-dir", required_argument, nullptr, 1 },
	{ "set-switches", required_argument, nullptr, 2 },
	{ "history", required_argument, nullptr, 3 },
	{ "config", required_argument, nullptr, CONFIG },
	{ "exit-with-parent", no_argument, nullptr, EXIT_WITH_PARENT },
	{ "check", no_argument, nullptr, CHECK },
	{ "restore", no_argument, nullptr, RESTORE },
	{ "help", no_argument, nullptr, HELP },
	{ "version", no_argument, nullptr, VERSION },
	{},
};

struct arguments {
	const char *config_path;
	const char *settings[SETTING_COUNT];
	bool given[VERSION + 1];
};

static bool parse_arguments(int argc, char **argv, struct arguments *arguments)
{
	for (int flag; (flag = usage_next_flag(argc, argv, "", flags, PROGRAM)) != -1;) {
		if (flag == '?')
			return false;
		if (flag < SETTING_COUNT)
			arguments->settings[flag] = optarg;
		if (flag == CONFIG)
			arguments->config_path = optarg;
		arguments->given[flag] = true;
	}
	return usage_has_no_operand(argv, PROGRAM);
}

/* In a child, so that the name service's modules are never loaded into the daemon. */
static void share_with_group(const char *path)
{
	pid_t child = fork();

	if (child == 0) {
		const struct group *group = getgrnam(CLIENT_GROUP);

		if (group && lchown(path, 0, group->gr_gid))
			log_error("%s: cannot give it to the group " CLIENT_GROUP ": %s", path,
				  strerror(errno));
		_exit(EXIT_SUCCESS);
	}
	if (child > 0)
		waitpid(child, nullptr, 0);
}

static int listen_on(const char *path)
{
	char folder[CONFIG_PATH_BYTES];

	/* An abstract socket has no permissions, and counters can reveal keystrokes. */
	if (path[0] == '@') {
		log_error("%s: an abstract socket is open to everyone; give a path", path);
		return -EINVAL;
	}
	text_copy(folder, sizeof(folder), path);
	mkdir(dirname(folder), 0755);

	/* Only root may hand the socket to the group; anyone else's sampler is private. */
	bool shared = geteuid() == 0;
	int listener = socket_listen(path, shared ? 0660 : 0600);
	if (listener >= 0 && shared)
		share_with_group(path);
	if (listener == -EADDRINUSE)
		log_error("%s is in use; stop the other sampler, or choose another --socket", path);
	else if (listener < 0)
		log_error("cannot listen on %s: %s; run as root, or choose another --socket", path,
			  strerror(-listener));
	return listener;
}

/* The parent-death signal would not do: a change of user clears it. */
static int watch_parent(void)
{
	pid_t parent = getppid();
	int fd = (int)syscall(SYS_pidfd_open, parent, 0);

	if (fd < 0)
		return -errno;
	return getppid() == parent ? fd : -ESRCH;
}

static int serve(const struct config *config, struct server_fds *fds, bool exit_with_parent)
{
	static struct inventory inventory;

	fds->watchdog = service_open_watchdog();
	fds->parent = exit_with_parent ? watch_parent() : -1;
	if (exit_with_parent && fds->parent < 0)
		return fds->parent;
	/* The sandbox would forbid these calls. */
	fds->limit = (int)sysconf(_SC_OPEN_MAX);
	service_connect_manager();
	alarm_ask_for_short_turns();
#ifdef __ANDROID__
	log_info("started"); /* liblog likewise connects at its first message */
#endif

	int error = sandbox_enter();
	if (error) {
		log_error("cannot give up privileges; as root it needs CAP_SETUID and CAP_SETGID");
		return error;
	}
	service_notify_ready();
	inventory.host = &keeper_host;
	inventory.history_ns = config->history_ns;
	if (config->history_ns)
		inventory_refresh(&inventory);
	error = server_run(fds, &inventory);
	inventory_close(&inventory);
	return error;
}

static int run(const struct config *config, bool exit_with_parent)
{
	const char *path = nullptr;
	struct server_fds fds = { .signals = service_open_signals(),
				  .listener = service_inherit_socket("gpuring") };

	if (fds.listener == -ENOENT) {
		path = gpuring_socket_path(config->socket[0] ? config->socket : nullptr);
		fds.listener = listen_on(path);
		if (fds.listener < 0)
			return EXIT_FAILURE;
	}
	switches_restore(config);

	int error = MIN(fds.signals, fds.listener);
	if (error >= 0)
		error = fds.keeper = host_start_keeper(config, fds.listener, path);
	if (error >= 0) {
		error = serve(config, &fds, exit_with_parent);
		host_stop_keeper();
	}
	if (error)
		log_error("stopped: %s", strerror(-error));
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int restore(const struct config *config)
{
	int error = switches_restore(config);

	if (error)
		log_error("cannot restore from %s: %s", config->state_dir, strerror(-error));
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	static struct config config;
	struct arguments arguments = {};

	log_set_program(PROGRAM);
	if (!parse_arguments(argc, argv, &arguments))
		return EXIT_USAGE;
	if (arguments.given[HELP] || arguments.given[VERSION]) {
		fputs(arguments.given[HELP] ? help : PROGRAM " " GPURING_VERSION "\n", stdout);
		return EXIT_SUCCESS;
	}

	config_set_defaults(&config);
	bool loaded = config_load(&config, arguments.config_path) == 0;
	for (size_t i = 0; i < SETTING_COUNT; i++)
		if (arguments.settings[i] &&
		    config_set(&config, flags[i].name, arguments.settings[i]))
			return EXIT_USAGE;
	/* A broken file must not leave a switch on. */
	if (arguments.given[RESTORE])
		return restore(&config) || !loaded;
	if (!loaded || arguments.given[CHECK])
		return loaded ? EXIT_SUCCESS : EXIT_FAILURE;
	/* Exit handlers, such as a sanitizer's, cannot do their work in the sandbox. */
	_exit(run(&config, arguments.given[EXIT_WITH_PARENT]));
}
