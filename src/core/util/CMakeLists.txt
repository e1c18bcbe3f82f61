cuwhy_component(util LINKS dep::re2 Threads::Threads)
target_link_libraries(cuwhy_util PUBLIC dep::fmt)
