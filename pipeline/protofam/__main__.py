from protofam.cli import main

raise SystemExit(main())
