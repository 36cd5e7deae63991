/* Preloaded. With -DNO_NAMES it is a launcher that has no name service. Otherwise it tells of each
 * call of these by their PMPI_ names, which the programs here never use. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#ifdef NO_NAMES
int PMPI_Publish_name(void) { return 1; }
#else
typedef int Call(void *, void *, void *, void *, void *, void *);
#define SPY(name)                                                                                  \
  int name(void *a, void *b, void *c, void *d, void *e, void *f) {                                 \
    Dl_info caller;                                                                                \
    dladdr(__builtin_return_address(0), &caller);                                                  \
    if (strstr(caller.dli_fname, "flopsheet")) puts(#name);                                        \
    return ((Call *)dlsym(RTLD_NEXT, #name))(a, b, c, d, e, f);                                    \
  }
SPY(PMPI_Initialized) SPY(PMPI_Finalized) SPY(PMPI_Query_thread) SPY(PMPI_Comm_rank)
SPY(PMPI_Comm_size) SPY(PMPI_Comm_group) SPY(PMPI_Comm_create_keyval) SPY(PMPI_Publish_name)
SPY(PMPI_Type_size_x) SPY(PMPI_Get_library_version) SPY(PMPI_Comm_get_attr)
#endif
