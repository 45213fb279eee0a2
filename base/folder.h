#pragma once

/* Removes a folder with all that is in it, as far as it can. Follows no link and no mount. */
void folder_remove(const char *path);
