cuwhy_component(online USES answers formats host knowledge LINKS dep::json Threads::Threads)
