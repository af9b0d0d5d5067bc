"""`verify`: whether a mirror is whole, and whether the site's own links hold."""
