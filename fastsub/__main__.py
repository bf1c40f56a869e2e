from fastsub.cli import main

raise SystemExit(main())
