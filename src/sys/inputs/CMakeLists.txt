cuwhy_component(inputs USES host read LINKS Threads::Threads)
