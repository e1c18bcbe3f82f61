cuwhy_component(host LINKS dep::event Threads::Threads ${CMAKE_DL_LIBS} $<$<BOOL:${WIN32}>:winhttp>)
