# A Defold script's ship starts in the middle, and is drawn where the script puts it.
cart glide.script
snap 1 middle
2 mouse=60,100 mouse.left
3
snap 180 where-clicked
