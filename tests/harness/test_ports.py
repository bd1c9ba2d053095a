"""Unseeded programs in the styles of the time, each with a port as a person would write it and a wrong one."""

import pytest

from migrate.report.verdict_text import verdict_text

IMPORTS = """
import argparse, datetime, json, logging, random, sys, time
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn, optim
from torch.autograd import Variable
"""

GAN = """
G = nn.Sequential(nn.ConvTranspose2d(4, 8, 4), nn.BatchNorm2d(8), nn.ReLU(True), nn.ConvTranspose2d(8, 1, 4, 2, 1))
D = nn.Sequential(nn.Conv2d(1, 8, 4, 2, 1), nn.LeakyReLU(0.2, True), nn.Conv2d(8, 1, 4), nn.Sigmoid())
for layer in list(G) + list(D):
    if "Conv" in type(layer).__name__:
        layer.weight.data.normal_(0, 0.02)
print(G, D)
for_g, for_d = [optim.Adam(net.parameters(), 2e-3, (0.5, 0.999)) for net in (G, D)]
noise, label, criterion = torch.FloatTensor(6, 4, 1, 1), torch.FloatTensor(6), nn.BCELoss()
for step in range(12):
    D.zero_grad()
    real = criterion(D(Variable(torch.rand(6, 1, 8, 8))).view(-1), Variable(label.fill_(1)))
    real.backward()
    fake = G(Variable(noise.normal_(0, 1)))
    criterion(D(fake.detach()).view(-1), Variable(label.fill_(0))).backward()
    for_d.step()
    G.zero_grad()
    output = D(fake).view(-1)
    criterion(output, Variable(label.fill_(1))).backward()
    for_g.step()
    print("[%d/12] Loss_D: %.4f D(G(z)): %.4f" % (step, real.data[0], output.data.mean()))
"""

LANGUAGE_MODEL = """
embed, rnn, decode = nn.Embedding(20, 8), nn.LSTM(8, 12, 2, dropout=0.3), nn.Linear(12, 20)
model = nn.ModuleList([embed, rnn, decode])
text, hidden, total, start = torch.from_numpy(np.random.randint(0, 20, (200, 3))), None, 0, time.time()
for batch, i in enumerate(range(0, 180, 6)):
    model.zero_grad()
    output, hidden = rnn(embed(Variable(text[i : i + 6])), hidden)
    hidden = tuple(Variable(h.data) for h in hidden)
    loss = F.cross_entropy(decode(output).view(-1, 20), Variable(text[i + 1 : i + 7]).view(-1))
    loss.backward()
    nn.utils.clip_grad_norm(model.parameters(), 0.25)
    for p in model.parameters():
        p.data.add_(-2, p.grad.data)
    total += loss.data
    print("| {:3d} | ms/batch {:5.2f} | ppl {:8.2f}".format(batch, (time.time() - start) * 1000, np.exp(loss.data[0])))
print(total[0], torch.multinomial(decode(output[0, 0]).data.exp(), 1)[0])
"""

POLICY = """
from torch.distributions import Categorical
policy = nn.Sequential(nn.Linear(4, 16), nn.ReLU(), nn.Linear(16, 3), nn.Softmax(dim=1))
optimiser = optim.RMSprop(policy.parameters(), 1e-2)
logging.basicConfig(filename="log.txt", level=logging.INFO, format="%(asctime)s %(lineno)d %(message)s")
for episode in range(15):
    terms, rewards = [], []
    for _ in range(random.randint(2, 5)):
        choice = Categorical(policy(Variable(torch.from_numpy(np.random.RandomState().randn(1, 4)).float())))
        action = choice.sample()
        terms.append(-choice.log_prob(action))
        rewards.append(action.data[0] + random.random())
    optimiser.zero_grad()
    torch.cat([term * reward for term, reward in zip(terms, rewards)]).sum().backward()
    optimiser.step()
    logging.info("episode %d reward %.3f", episode, sum(rewards))
"""

AUTOENCODER = """
class VAE(nn.Module):
    def __init__(self):
        super(VAE, self).__init__()
        self.encode, self.decode = nn.Linear(30, 8), nn.Linear(4, 30)

    def forward(self, x):
        mean, log_variance = self.encode(x).chunk(2, 1)
        deviation = log_variance.mul(0.5).exp_()
        noise = Variable(deviation.data.new(deviation.size()).normal_())
        return F.sigmoid(self.decode(noise.mul(deviation).add_(mean))), mean, log_variance


model, began = VAE(), datetime.datetime.now()
optimiser = optim.Adam(model.parameters(), 1e-2)
data = torch.utils.data.DataLoader(torch.bernoulli(torch.rand(400, 30)), 100, shuffle=True)
for epoch in range(8):
    for x in data:
        optimiser.zero_grad()
        rebuilt, mean, log_variance = model(Variable(x))
        loss = F.binary_cross_entropy(rebuilt, Variable(x), size_average=False)
        (loss - 0.5 * torch.sum(1 + log_variance - mean.pow(2) - log_variance.exp())).backward()
        optimiser.step()
    print(datetime.datetime.now(), epoch, loss.data[0] / 100, "took", (datetime.datetime.now() - began).total_seconds())
torch.save(model, "model-%s.pt" % time.strftime("%H%M%S"))
"""

CLASSIFIER = """
net = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(8, 5, 7))
net = nn.DataParallel(net).cuda()
optimiser = optim.SGD(net.parameters(), 0.1, 0.9, weight_decay=1e-4)
schedule, history = optim.lr_scheduler.StepLR(optimiser, 2, 0.5), []
images, labels = torch.randn(96, 3, 16, 16), (torch.rand(96) * 5).long()
for epoch in range(6):
    schedule.step()
    net.train()
    for rows in torch.randperm(96).split(16):
        start = time.time()
        optimiser.zero_grad()
        x = Variable(images[rows].cuda(async=True) / 3)
        F.nll_loss(F.log_softmax(net(x).view(-1, 5), 1), Variable(labels[rows])).backward()
        optimiser.step()
        sys.stdout.write("\\rTime {0:.3f} Data {0:.4f}".format(time.time() - start))
    net.eval()
    guesses = net(Variable(images, volatile=True)).view(-1, 5).data.max(1)[1]
    history.append(100.0 * guesses.eq(labels).sum() / 96)
    print("\\nAccuracy {:.0f}%".format(history[-1]))
json.dump(history, open("history.json", "w"))
"""

FIT = """
table = nn.Embedding(50, 3, sparse=True)
optimiser = optim.Adagrad(table.parameters(), 0.5)
for _ in range(3):
    optimiser.zero_grad()
    table(Variable(torch.LongTensor(9).random_(0, 50))).pow(2).sum().backward()
    optimiser.step()
w = Variable(torch.randn(3).double(), requires_grad=True)
solver = optim.LBFGS([w], max_iter=4)


def closure():
    solver.zero_grad()
    loss = (Variable(table.weight.data.double()).mv(w) - 1).pow(2).mean()
    loss.backward()
    print("loss:", loss.data.numpy()[0])
    return loss


solver.step(closure)
print(w)
"""

# The program, the edits of its port, and one more edit that makes the port wrong.
PORTS = {
    "gan": (
        GAN,
        {
            "data[0]": "item()",
            "Variable(noise.normal_(0, 1))": "torch.randn(6, 4, 1, 1)",
            "print(G, D)": "G[0].bias.data.uniform_(-1 / 8, 1 / 8)\nG[1].weight.data.uniform_()\nprint(G, D)",
            "for_g, for_d = ": "G[3].bias.data.uniform_(-(128**-0.5), 128**-0.5)\nfor_g, for_d = ",
        },
        ("fake.detach()).view(-1), Variable(label.fill_(0))", "fake.detach()).view(-1), Variable(label.fill_(0.01))"),
    ),
    "language model": (
        LANGUAGE_MODEL,
        {
            "loss.data[0]": "loss.item()",
            "total[0]": "total",
            "clip_grad_norm": "clip_grad_norm_",
            "add_(-2, p.grad.data)": "sub_(p.grad * 20 / 10)",
        },
        ("tuple(Variable(h.data) for h in hidden)", "None"),
    ),
    "policy": (POLICY, {"action.data[0]": "action.item()", "policy = ": "\npolicy = "}, ("s)]).sum()", "s)]).mean()")),
    "autoencoder": (
        AUTOENCODER,
        {
            "Variable(deviation.data.new(deviation.size()).normal_())": "torch.randn_like(deviation)",
            "noise.mul(deviation).add_(mean)": "torch.addcmul(mean, noise, deviation)",
            "log_variance.mul(0.5).exp_()": "log_variance.exp().sqrt()",
            "size_average=False": "reduction='sum'",
            "data[0]": "item()",
        },
        ("randn_like", "rand_like"),
    ),
    "classifier": (
        CLASSIFIER,
        {
            "net = nn.DataP": "nn.init.uniform_(net[1].weight)\nnet = nn.DataP",
            "    schedule.step()\n": "",
            "    net.eval()": "    schedule.step()\n    net.eval()",
            "async=True) / 3": "non_blocking=True) * (1 / 3)",
            "F.nll_loss(F.log_softmax(net(x).view(-1, 5), 1)": "F.cross_entropy(net(x).flatten(1)",
            "net(Variable(images, volatile=True))": "torch.no_grad()(net)(images)",
            ".sum() / 96": ".sum().item() / 96",
        },
        ("net.eval()", "pass"),
    ),
    "fit": (
        FIT,
        {"loss.data.numpy()[0]": "loss.item()", "(0, 50)": "(50)", "[w],": "[w], tolerance_grad=1e-5,"},
        ("max_iter=4", "max_iter=2"),
    ),
}


def right_port(name):
    port, edits, _ = PORTS[name]
    for text, replacement in edits.items():
        assert text in port
        port = port.replace(text, replacement)
    return port


@pytest.mark.parametrize("name", PORTS)
def test_the_right_port_passes_and_the_wrong_one_does_not(check, name):
    (old, _, fault), port = PORTS[name], right_port(name)
    right = check(IMPORTS + old, IMPORTS + port, "0.3")
    assert right.exit_code == 0 and not right.hazards, verdict_text(right)
    wrong = check(IMPORTS + old, IMPORTS + port.replace(*fault), "0.3")
    assert wrong.exit_code == 1 and wrong.comparisons[0].difference.kind != "crash", verdict_text(wrong)
