import { Component, type ReactNode } from "react";
import { Failed } from "../parts/states.js";
import { RequestFailure } from "../requests.js";

/** Keeps the bar and search alive when a page fails, as it may when the server was upgraded under an open tab. */
export class Boundary extends Component<{ children: ReactNode }, { hasFailed: boolean }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError(): { hasFailed: boolean } {
    return { hasFailed: true };
  }

  override render(): ReactNode {
    if (!this.state.hasFailed) return this.props.children;
    const failure = new RequestFailure(
      "unexpected",
      "This page could not be drawn.",
      "If it fails again, report it with its address.",
    );
    return <Failed failure={failure} retry={() => location.reload()} />;
  }
}
