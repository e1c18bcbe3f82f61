cuwhy_component(app USES formats knowledge compat read reason advise answers render
                         host inputs inspect watch repair online slurm)
