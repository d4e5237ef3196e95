"use strict";

// These run in the browser: sent to the server, a click could be overtaken by a tick, and lost.
window.dash_clientside = {
  ...window.dash_clientside,
  controls: {
    move(_step, _reset, _tick, wanted, shown, { first, end }, stride) {
      const { callback_context: context, no_update: same } = window.dash_clientside;
      const by = context.triggered.map((each) => each.prop_id.split(".")[0]);
      if (by.includes("reset")) return first;
      if (by.includes("step")) return Math.min(wanted + 1, end);
      // Play waits for the last frame, so a slow machine plays slower and requests never pile up.
      return shown === wanted && wanted < end ? Math.min(wanted + stride, end) : same;
    },
    playOrPause(_play, _reset, paused) {
      const play = paused && window.dash_clientside.callback_context.triggered_id === "play";
      return [!play, play ? "Pause" : "Play"];
    },
  },
};
