"use strict";

// Of Plotly's toolbar only the download is kept, which works offline. The rest offers to upload the figure.
function configOf(chart) {
  const caption = chart.parentElement.querySelector("figcaption, h4")?.textContent ?? "";
  const filename = caption.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.slice(0, 8).join("-") ?? "figure";
  const click = () => Plotly.downloadImage(chart, { format: "svg", filename, width: null, height: null });
  const save = { name: "svg", title: "Save as SVG", icon: Plotly.Icons.disk, click };
  return { modeBarButtons: [[save]], displaylogo: false, showTips: false };
}

function draw(root) {
  for (const chart of root.querySelectorAll(".chart")) {
    const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
    Plotly.newPlot(chart, data, { ...layout, width: chart.clientWidth }, configOf(chart));
  }
}

function fit() {
  for (const chart of document.querySelectorAll(".chart")) {
    const width = chart.clientWidth;
    if (width && width !== chart.layout.width) Plotly.relayout(chart, { width });
  }
}

// Panels wait in templates, so that a page with many series draws only the chosen one.
function offer(choice) {
  const select = choice.querySelector("select");
  const chosen = choice.querySelector(".chosen");
  const show = () => {
    chosen.querySelectorAll(".chart").forEach((chart) => Plotly.purge(chart));
    chosen.replaceChildren(choice.querySelectorAll("template")[select.selectedIndex].content.cloneNode(true));
    draw(chosen);
    const receipt = chosen.querySelector(".receipt");
    if (receipt) openReceipt(receipt, chosen.querySelector(".chart"));
  };
  select.addEventListener("change", show);
  show();
}

// No script runs once a browser has laid out the paper, so the page takes that width just before.
function setPaperWidth(on) {
  document.body.classList.toggle("paper", on);
  fit();
}

draw(document);
document.querySelectorAll(".choice").forEach(offer);
addEventListener("resize", fit);
addEventListener("beforeprint", () => setPaperWidth(true));
addEventListener("afterprint", () => setPaperWidth(false));
