/* Loads a plugin into a program that has no C++ runtime and no MPI, and finds its entry point. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
    if (argc != 3) {
        fputs("usage: load-plugin FILE SYMBOL\n", stderr);
        return 2;
    }
    void* plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (plugin == NULL || dlsym(plugin, argv[2]) == NULL || dlclose(plugin) != 0) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    return 0;
}
