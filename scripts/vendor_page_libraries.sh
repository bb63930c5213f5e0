#!/usr/bin/env bash
# Remakes streamproc/web/static/vendor/ from npm. Only needed to change a version below.
set -euo pipefail
vendor="$(cd "$(dirname "$0")/.." && pwd)/streamproc/web/static/vendor"
work="$(mktemp -d)"
trap 'rm -r "$work"' EXIT
cd "$work"

npm install --prefix . --silent --ignore-scripts \
  echarts@6.1.0 preact@11.3.0 htm@3.1.1 d3-force@3.0.1 d3-cloud@2.0.1 esbuild@0.28.2

cat >entry.js <<'JS'
import { BarChart, GraphChart, LineChart } from "echarts/charts";
import { GridComponent, TooltipComponent } from "echarts/components";
import { use } from "echarts/core";
import { LabelLayout } from "echarts/features";
import { CanvasRenderer } from "echarts/renderers";
import htm from "htm";
import { h } from "preact";

use([BarChart, GraphChart, LineChart]);
use([GridComponent, TooltipComponent, LabelLayout, CanvasRenderer]);

export const html = htm.bind(h);
export { default as cloud } from "d3-cloud";
export { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";
export { init } from "echarts/core";
export { render } from "preact";
export { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
JS
npx esbuild entry.js --bundle --minify --format=esm --legal-comments=none --metafile=used.json \
  --banner:js="/* See LICENSES.txt. Made by scripts/vendor_page_libraries.sh. */" \
  --outfile="$vendor/libraries.min.js"

for package in $(grep -oP '"\K[^"]*node_modules/[^/"]+' used.json | sort -u); do
  node -p "const p = require('./$package/package.json'); '\n===== ' + p.name + ' ' + p.version + '\n'"
  find "$package" -maxdepth 2 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' \) | sort | xargs cat
done >"$vendor/LICENSES.txt"
