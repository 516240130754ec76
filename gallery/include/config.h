// GLib's build writes a config.h. The two files tested here need nothing from it.
