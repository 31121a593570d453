"""The main window and its frame: launch, docks, menus, banner and status bar."""
