cuwhy_component(inspect USES host formats knowledge compat LINKS dep::json dep::toml $<$<BOOL:${WIN32}>:setupapi>)
