import { createStore } from "../ui";

const STORAGE_KEY = "signalbox-single-keys";

/** Speech input sets off one-letter shortcuts by accident, so WCAG asks that they can be turned off. */
export const singleKeys = createStore(true);

export function loadSingleKeys(): void {
  singleKeys.set(localStorage.getItem(STORAGE_KEY) !== "off");
}

export function setSingleKeys(on: boolean): void {
  singleKeys.set(on);
  localStorage.setItem(STORAGE_KEY, on ? "on" : "off");
}
