// Opforge.cmake includes this in each generated source of a static library, and gives each its own OPFORGE_ANCHOR.
// Nothing calls a registration, so a linker takes the source's object from the archive only when asked for this symbol.
extern "C" __attribute__((visibility("default"))) void OPFORGE_ANCHOR();
void OPFORGE_ANCHOR() {}
