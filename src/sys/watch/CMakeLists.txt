cuwhy_embed(probes cuwhy::watch probe_ptx ${CMAKE_CURRENT_SOURCE_DIR}/live/probe.ptx)
cuwhy_embed(probes cuwhy::watch framework_probe ${CMAKE_CURRENT_SOURCE_DIR}/live/framework_probe.py)
cuwhy_component(watch USES host formats knowledge read setup inspect LINKS Threads::Threads ${CMAKE_DL_LIBS} SOURCES ${probes})
