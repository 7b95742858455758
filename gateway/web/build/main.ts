import { bundlePage } from "./bundle.ts";

await bundlePage();
