// Preloaded, makes Open MPI pass for another release, or for a build with other options.
#include <stdio.h>

#ifdef RELEASE
int PMPI_Get_library_version(char* text, int* length) {
    *length = sprintf(text, "Open MPI v%s, package: none", RELEASE);
    return 0;
}
#else
// The layout of opal_class_t, up to the size of an instance.
extern struct {
    void* name_parent_constructor_destructor[4];
    int initialized_and_depth[2];
    void* constructors_and_destructors[2];
    size_t size;
} ompi_datatype_t_class;

__attribute__((constructor)) static void grow_datatypes(void) { ompi_datatype_t_class.size += 8; }
#endif
