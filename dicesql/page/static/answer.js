// Ask one question at a time, and show its progress and its answer.

import { remember } from "./address.js";
import { showChart } from "./chart.js";
import { byId, element } from "./dom.js";
import { clearError, showError } from "./errors.js";
import { showParameters, showResults, stateOfForm, stateToKeep } from "./form.js";
import { showParts } from "./parts.js";
import { ask } from "./server.js";

const SLOW = 0.4; // seconds, after which progress is shown
let underWay = new AbortController();
let isAnswered = false; // whether the answer on the page is that to the form as it now stands

// From here on, nothing that was asked before can change the page.
export function callOff() {
  underWay.abort();
  underWay = new AbortController();
}

export function forgetAnswer() {
  callOff();
  isAnswered = false;
  showParts(byId("saved"));
  byId("answer").ariaBusy = "true";
}

export function stop() {
  callOff();
  settle();
  showStatus("Stopped.", false);
  byId("again").focus();
}

function showStatus(text, isWorking) {
  byId("status").hidden = !text;
  byId("status").querySelector("span").textContent = text;
  byId("status").querySelector("progress").hidden = byId("stop").hidden = !isWorking;
  byId("again").hidden = isWorking;
}

function showProgress({ activity, seconds }) {
  if (seconds < SLOW) return;
  clearError();
  showStatus(`Still ${activity}: ${Math.floor(seconds)} s`, true);
  byId("answer").classList.toggle("stale", !isAnswered);
}

function settle() {
  showStatus("", false);
  byId("answer").classList.toggle("stale", !isAnswered);
  byId("answer").ariaBusy = "false";
}

function showAnswer({ above, chart, cumulative, playable, below }) {
  showParts(byId("above"), above);
  showParts(byId("below"), below);
  byId("cumulative").hidden = !cumulative;
  byId("table-options").hidden = !chart;
  byId("play").hidden = !playable;
  showParts(byId("played"));
  showChart(chart);
  isAnswered = true;
}

function save({ name, base64, notes }) {
  showParts(byId("saved"), notes);
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const address = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  element("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

function show({ parameters, results, progress, answer, file, play, error }) {
  if (progress) return showProgress(progress);
  if (results) return showResults(results);
  if (parameters) {
    showParameters(parameters);
    return remember(stateToKeep(), false);
  }
  clearError();
  if (answer) showAnswer(answer);
  if (file) save(file);
  if (play) showParts(byId("played"), play);
  if (error) showError(error);
  settle();
  if ((file || play) && !isAnswered) request(); // it took the place of a question that was still open
}

// Answer the form, or do with it what `extra` says: {download: ending} or {play: "1"}.
export async function request(extra = {}) {
  callOff();
  const state = [...stateOfForm(), ...Object.entries(extra)];
  for await (const message of ask(state, underWay.signal)) show(message);
}
