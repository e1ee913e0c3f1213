import "./styles/theme.css";
import "./styles/base.css";
import "./styles/parts.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { answers } from "./requests.js";
import { App } from "./shell/app.js";

const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <QueryClientProvider client={answers}>
      <App />
    </QueryClientProvider>,
  );
}
