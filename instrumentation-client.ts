import { config } from "zod/v4/core";

// Next runs this before any other code of a page. It fits two libraries to the Content-Security-Policy.

// Zod would try `new Function`, and the browser would report the attempt.
config({ jitless: true });

// Radix adds a style element while a dialog is open, and looks for its nonce under this name.
Object.assign(globalThis, { __webpack_nonce__: document.querySelector<HTMLElement>("script[nonce]")?.nonce });
