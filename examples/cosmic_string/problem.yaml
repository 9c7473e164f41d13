name: cosmic-string
statement: |
  The power that a loop of cosmic string radiates in its nth harmonic rests on the integral

      I(n, alpha) = the integral of f(r.z) f(r.a) over all r on the unit sphere,
      f(t) = (1 - (-1)^n cos(n pi t)) / (1 - t^2),

  where z and a are unit vectors at the angle alpha. The poles of f are removable.

  Derive an analytic formula for I, such as a series or a recurrence, and write integral(n, alpha),
  which evaluates it as a float. It is tested for n from 1 to 50 at several angles between 0 and pi.
  The score is the number of correct digits in the worst case, so the formula must be stable.

candidate:
  seeds: [seed.py]
  max_size: 32KiB

objective:
  target: 10
  tie_break: {metric: mean_digits, goal: maximize}

# The search ends when three different methods have each reached the target.
approaches:
  distinct: 3
  banned: [direct quadrature]

prompt:
  rules:
    - "The file's docstring starts with a line `Method: NAME`, and then gives the derivation."
    - NAME is also your `Approach`. Keep it while the method stays the same.
    - Do not integrate over the sphere numerically, by any rule. That is direct quadrature.
    - Use the standard library only.

stages:
  - name: compare
    produce: [python3, run.py, "{candidate}", "{output}"]
    command: [python3, score.py, "{output}", "{candidate}"]
    private: [reference.py]
    timeout: 2 min
    memory: 1GiB

budget:
  candidates: 200

ignore: [README.md]
