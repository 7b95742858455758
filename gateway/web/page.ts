import { fileURLToPath } from "node:url";
import express, { type RequestHandler, type Response } from "express";

/** Where the build puts the page. package.json names it, so the sources and their compiled copies find the same folder. */
export const PAGE_FOLDER = fileURLToPath(new URL(".", import.meta.resolve("#page/index.html")));

const POLICY = [
  "default-src 'none'",
  ...["script", "style", "img", "connect"].map((kind) => `${kind}-src 'self'`),
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

function setHeaders(response: Response): void {
  response.set({
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
  });
}

/** Ollama's clients probe the same path, and take anything. They are passed on. */
export const pageForBrowsers: RequestHandler = (request, response, next) => {
  response.vary("Accept");
  if (request.accepts("text", "html") !== "html") return next();
  setHeaders(response);
  response.sendFile("index.html", { root: PAGE_FOLDER });
};

/** They are the same at every gateway and say nothing of this one, so they need no key. */
export const pageFiles: RequestHandler = express.static(PAGE_FOLDER, { index: false, redirect: false, setHeaders });
