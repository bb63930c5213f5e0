"""Live feeds: Bluesky, Mastodon and X."""
