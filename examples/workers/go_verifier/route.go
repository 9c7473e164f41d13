// The problem: measure a round trip, and say where it crosses itself.

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"sort"
	"strings"

	pb "go_verifier/gen/coppicev1"
)

type point struct{ X, Y float64 }

func measure(ctx context.Context, task *pb.Verification, read ReadFile) (*pb.Verdict, error) {
	data, err := read("map.json")
	if err != nil {
		return nil, err
	}
	var stops map[string]point
	if err := json.Unmarshal(data, &stops); err != nil {
		return nil, fmt.Errorf("%w: map.json: %v", ErrFatal, err)
	}

	route := strings.Fields(task.Content)
	if flaw := flawOf(route, stops); flaw != "" {
		return &pb.Verdict{Failure: &pb.Failure{Kind: pb.FailureKind_FAILURE_KIND_INVALID, Message: flaw}}, nil
	}
	leg := func(i int) (from, to string) { return route[i], route[(i+1)%len(route)] }
	length := 0.0
	var crossings []string
	for i := 0; i < len(route) && ctx.Err() == nil; i++ {
		a, b := leg(i)
		length += math.Hypot(stops[a].X-stops[b].X, stops[a].Y-stops[b].Y)
		for j := i + 2; j < len(route); j++ {
			if c, d := leg(j); cross(stops[a], stops[b], stops[c], stops[d]) {
				crossings = append(crossings, fmt.Sprintf("%s to %s crosses %s to %s", a, b, c, d))
			}
		}
	}
	return &pb.Verdict{
		Metrics:  map[string]float64{"length": length, "crossings": float64(len(crossings))},
		Feedback: strings.Join(crossings, "\n"),
	}, ctx.Err()
}

// flawOf is empty if the route visits each stop exactly once.
func flawOf(route []string, stops map[string]point) string {
	visited := map[string]bool{}
	for _, name := range route {
		if _, exists := stops[name]; !exists {
			return "there is no stop " + name
		}
		if visited[name] {
			return "the route comes twice to " + name
		}
		visited[name] = true
	}
	var missed []string
	for name := range stops {
		if !visited[name] {
			missed = append(missed, name)
		}
	}
	if len(missed) == 0 {
		return ""
	}
	sort.Strings(missed)
	return "the route misses " + strings.Join(missed, ", ")
}

// cross says whether the legs ab and cd each have their ends on opposite sides of the other.
func cross(a, b, c, d point) bool {
	side := func(p, q, r point) float64 { return (q.X-p.X)*(r.Y-p.Y) - (q.Y-p.Y)*(r.X-p.X) }
	return side(a, b, c)*side(a, b, d) < 0 && side(c, d, a)*side(c, d, b) < 0
}
