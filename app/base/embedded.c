#include "base/embedded.h"

str_t embedded_contents(const char *path)
{
    const embedded_file_t *file = embedded_files;

    while (file->path != NULL && strcmp(file->path, path) != 0) {
        file++;
    }
    ENSURE(file->path != NULL);
    return file->contents;
}
