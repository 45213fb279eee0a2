#include "cli/commands.h"

const struct extras extras = {};
