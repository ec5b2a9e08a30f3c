import { config } from "zod/v4/core";
import { surviveTranslation } from "./components/shell/survive-translation";

// Next runs this before any other code of a page.

surviveTranslation();

// Zod would try `new Function`, which the Content-Security-Policy would report.
config({ jitless: true });

// Radix adds a style element while a dialog is open, and looks for its nonce under this name.
Object.assign(globalThis, { __webpack_nonce__: document.querySelector<HTMLElement>("script[nonce]")?.nonce });
