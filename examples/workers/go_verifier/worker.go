// The life of a verify worker with one slot: register, then acquire, work and report in a loop.

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "go_verifier/gen/coppicev1"
)

const pollWait = 20 * time.Second

type Settings struct {
	Access   Access
	Name     string
	Offers   string // The `worker:` name of the stages that it does.
	LeaseTTL time.Duration
}

// Verify tests one candidate, and gives up once ctx is done. A bad candidate is a verdict with a
// failure. An error says that the verifier itself broke, and is reported as a fault.
type Verify func(ctx context.Context, task *pb.Verification, read ReadFile) (*pb.Verdict, error)

// ErrFatal marks an error that lasts until a person acts. It pauses the problem.
var ErrFatal = errors.New("the verifier cannot work")

type worker struct {
	Settings
	daemon pb.WorkerServiceClient
	id     *pb.WorkerId
	files  *files
	verify Verify
}

// Serve does tasks until stop is done. It then finishes and reports the one in hand.
func Serve(stop context.Context, settings Settings, verify Verify) error {
	connection, err := connect(settings.Access)
	if err != nil {
		return err
	}
	defer connection.Close()
	daemon := pb.NewWorkerServiceClient(connection)
	id := &pb.WorkerId{Name: settings.Name, Instance: randomID()}
	w := &worker{settings, daemon, id, newFiles(daemon), verify}
	defer w.deregister()

	err = w.register(stop)
	for err == nil {
		var lease *pb.Lease
		if lease, err = w.acquire(stop); err == nil {
			w.attempt(stop, lease)
		}
	}
	if stop.Err() != nil {
		return nil
	}
	return err
}

func (w *worker) register(ctx context.Context) error {
	_, err := call(ctx, w.daemon.RegisterWorker, &pb.RegisterWorkerRequest{
		Worker:   w.id,
		Offer:    &pb.Offer{Role: pb.Role_ROLE_VERIFY, Names: []string{w.Offers}},
		LeaseTtl: durationpb.New(w.LeaseTTL),
	})
	if err == nil {
		log.Printf("registered as %s", w.Name)
	}
	return err
}

// deregister also frees a lease that was granted just as the last poll was cut off.
func (w *worker) deregister() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if _, err := w.daemon.DeregisterWorker(ctx, &pb.DeregisterWorkerRequest{Worker: w.id}); err != nil {
		log.Printf("could not deregister: %v", err)
	}
}

// acquire keeps one request id until a lease arrives, so a lease whose answer was lost comes again.
func (w *worker) acquire(ctx context.Context) (*pb.Lease, error) {
	poll := &pb.AcquireTaskRequest{Worker: w.id, RequestId: randomID(), Wait: durationpb.New(pollWait)}
	for {
		answer, err := call(ctx, w.daemon.AcquireTask, poll)
		if reason(err) == "WORKER_NOT_REGISTERED" {
			err = w.register(ctx)
		}
		if err != nil || answer.GetLease() != nil {
			return answer.GetLease(), err
		}
	}
}

// attempt ends the lease with a verdict or a fault, or gives it back.
func (w *worker) attempt(stop context.Context, lease *pb.Lease) {
	held, letGo := context.WithCancel(context.Background())
	defer letGo()
	wanted, drop := context.WithCancel(held)
	defer drop()
	go w.heartbeat(held, lease, drop)

	verdict, err := w.work(wanted, lease)
	if err != nil && (wanted.Err() != nil || reason(err) == "NOT_LEASED") {
		log.Printf("dropped task %d, which is no longer wanted", lease.TaskId)
		// If this fails, the lease runs out by itself.
		_, _ = call(stop, w.daemon.ReleaseTask, &pb.ReleaseTaskRequest{LeaseToken: lease.Token})
		return
	}
	// Reports are sent under `held`, which no signal ends: they wait for a daemon that is down.
	report := &pb.ReportResultRequest{LeaseToken: lease.Token}
	if err == nil {
		report.Result = &pb.ReportResultRequest_Verdict{Verdict: verdict}
		if _, err = call(held, w.daemon.ReportResult, report); err == nil {
			return
		}
	}
	log.Printf("fault in task %d: %v", lease.TaskId, err)
	// Protobuf sends no string that is not UTF-8.
	message := strings.ToValidUTF8(err.Error(), "?")
	fault := &pb.Fault{Kind: pb.FaultKind_FAULT_KIND_TRANSIENT, Message: message}
	if errors.Is(err, ErrFatal) {
		fault.Kind = pb.FaultKind_FAULT_KIND_FATAL
	}
	report.Result = &pb.ReportResultRequest_Fault{Fault: fault}
	if _, err := call(held, w.daemon.ReportResult, report); err != nil {
		log.Printf("could not report the fault: %v", err)
	}
}

func (w *worker) work(ctx context.Context, lease *pb.Lease) (verdict *pb.Verdict, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return w.verify(ctx, lease.GetVerification(), func(path string) ([]byte, error) {
		return w.files.read(ctx, lease, path)
	})
}

// heartbeat keeps the lease until ctx is done, and calls drop if the daemon no longer wants it.
func (w *worker) heartbeat(ctx context.Context, lease *pb.Lease, drop func()) {
	beat := &pb.HeartbeatRequest{Worker: w.id, LeaseTokens: []string{lease.Token}}
	for sleep(ctx, lease.Ttl.AsDuration()/3) {
		answer, err := call(ctx, w.daemon.Heartbeat, beat)
		if len(answer.GetUnwantedTokens()) > 0 {
			drop()
		}
		if answer.GetRegisterAgain() {
			err = w.register(ctx)
		}
		if err != nil && ctx.Err() == nil {
			log.Printf("heartbeat: %v", err)
		}
	}
}
