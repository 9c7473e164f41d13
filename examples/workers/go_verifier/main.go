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
	server := os.Getenv("COPPICE_SERVER")
	if server == "" {
		server = "127.0.0.1:7411"
	}
	settings := Settings{Offers: "route-measurer"}
	flag.StringVar(&settings.Server, "server", server, "the daemon, as HOST:PORT")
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
		log.Fatal(err)
	}
}
