import { url } from "../api/url";

export const THEME_COOKIE = "signalbox-theme";
export type Theme = "light" | "dark" | "system";

/** A cookie carries the choice, so that the server sends the next page in the right theme and nothing flashes. */
export function setTheme(theme: Theme): void {
  document.documentElement.dataset.theme = theme;
  document.cookie = `${THEME_COOKIE}=${theme}; path=${url("/")}; max-age=31536000; samesite=lax`;
}
