cuwhy_component(read USES formats knowledge compat setup)
