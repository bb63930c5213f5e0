// An ECharts chart that follows its option, its size and the colour scheme.
import { themed } from "../parts/palette.js";
import { html, init, render, useEffect, useRef } from "../vendor/libraries.min.js";

const SCHEME = matchMedia("(prefers-color-scheme: dark)");

/** `option` makes the option from the chart's width and height, again when `inputs` change. */
export function Chart({ name, description, option, inputs, onClick, chart = useRef() }) {
  const element = useRef();
  const latest = useRef();
  const shape = useRef();
  latest.current = { option, onClick };

  function draw() {
    const own = latest.current.option(chart.current.getWidth(), chart.current.getHeight());
    const textStyle = { fontFamily: getComputedStyle(document.body).fontFamily };
    // ECharts shows an open tooltip again by its old series' numbers, and fails if they are gone.
    const now = [own.series ?? []].flat().map((each) => [each.id, each.name, each.data?.length]);
    if (shape.current && shape.current !== `${now}`) {
      chart.current.dispatchAction({ type: "hideTip" });
    }
    shape.current = `${now}`;
    chart.current.setOption({ animation: false, textStyle, ...own }, { replaceMerge: "series" });
  }

  useEffect(() => {
    chart.current = init(element.current);
    chart.current.on("click", (event) => latest.current.onClick?.(event));
    const observer = new ResizeObserver(() => {
      const { clientWidth: width, clientHeight: height } = element.current ?? {};
      const same = width === chart.current.getWidth() && height === chart.current.getHeight();
      if (!width || same) return;
      chart.current.resize();
      draw();
    });
    observer.observe(element.current);
    SCHEME.addEventListener("change", draw);
    return () => {
      SCHEME.removeEventListener("change", draw);
      observer.disconnect();
      chart.current.dispose();
    };
  }, []);
  useEffect(draw, inputs);
  return html`<div class="chart ${name}" role="img" aria-label=${description} ref=${element} />`;
}

/** ECharts would take a string for HTML, so the tooltip is given to it as elements. */
export function tooltip(trigger, content) {
  return {
    trigger,
    confine: true,
    backgroundColor: themed("surface"),
    borderColor: themed("line"),
    textStyle: { color: themed("ink"), fontSize: 13 },
    axisPointer: { type: "shadow" },
    formatter(about) {
      const element = Object.assign(document.createElement("div"), { className: "tip" });
      render(content(about), element);
      return element;
    },
  };
}
