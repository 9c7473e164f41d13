// A Coppice verifier that measures round trips. Only route.go knows the problem.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	settings := Settings{Offers: "route-measurer"}
	settings.Access.DeclareFlags()
	flag.StringVar(&settings.Name, "name", "go-verifier-"+randomID(), "unique among running workers")
	flag.DurationVar(&settings.LeaseTTL, "lease-ttl", 30*time.Second, "a lease's life with no heartbeat")
	flag.Parse()

	stop, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	go func() {
		<-stop.Done()
		restoreSignals()
		log.Print("stopping after any task in hand; a second signal drops it")
	}()
	if err := Serve(stop, settings, measure); err != nil {
		log.Print(err)
		if tokenRefused(err) {
			os.Exit(3)
		}
		os.Exit(1)
	}
}
