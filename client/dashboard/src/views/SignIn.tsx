import { Empty } from "../components/Empty";
import { signInAnew } from "../data/access";

export function SignIn() {
  return (
    <div role="alert">
      <Empty title="You are signed out">
        The daemon needs a token, and has none that may read. Give a reader's or an owner's secret
        as the password, with any user name.
      </Empty>
      <p class="centred">
        <button type="button" class="primary" onClick={signInAnew}>
          Sign in
        </button>
      </p>
    </div>
  );
}
