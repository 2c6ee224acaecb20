from wordtone.cli.main import main

raise SystemExit(main())
