"""Words after which a full stop need not end a sentence. The lists are model-written."""

from typing import NamedTuple


class Abbreviations(NamedTuple):
    """One language's abbreviations in lower case, without the last full stop."""

    leading: str = ""  # never end a sentence: "Dr. Watson"
    either: str = ""  # end one only before a capitalised function word: "St. Paul", "Baker St. It"
    trailing: str = ""  # end one before any capital: "etc. Users"
    numbering: str = ""  # ordinary words, except before a number: "No. 5"


# These apply in every language. A language's own entry for the same word wins.
COMMON = Abbreviations(
    leading="mr mrs dr prof e.g i.e cf vs viz",
    either="st al",
    trailing="etc inc ltd",
    numbering="fig figs no nr p pp vol",
)

ABBREVIATIONS = {
    "en": Abbreviations(
        leading="messrs eg ie a.k.a w.r.t approx incl excl esp capt lt sgt hon",
        either="ms mt jr sr gen gov sen rep rev col dept univ assn bros ave blvd co corp resp",
        trailing="a.m p.m ft lb lbs oz hr hrs misc",
        numbering="jan feb mar apr jun jul aug sep sept oct nov dec nos ch chap sec sect eq eqs "
        "tab ref refs art para ver ed ex ext tel ca min max",
    ),
    "ru": Abbreviations(
        leading="т.е т.к т.н т.ч напр проф акад доц тов ул пер просп англ лат греч нем франц ср "
        "св канд физ мат техн",
        either="г гг т е к н с ч п д в вв см им обл пос ред изд стр рис табл гл прим букв ст",
        trailing="т.д т.п др пр руб коп тыс млн млрд шт экз мин сек",
        numbering="разд вып кв ок тел янв фев апр авг сент окт нояб дек",
    ),
    "uk": Abbreviations(
        leading="напр проф акад доц вул просп англ лат див ім т.зв",
        either="р рр м с т ст обл рис табл ред",
        trailing="т.д т.п ін грн коп тис млн млрд",
    ),
    "sk": Abbreviations(
        leading="napr tzv tzn t.j tj resp príp popr angl lat ing mgr bc doc mudr judr rndr phdr "
        "paeddr sv ul nám vr porov",
        either="č s str obr tab kap r t j z p m kol spol vyd roč ods písm zb max min cca phd csc",
        trailing="atď pod apod tis mil mld hod stor s.r.o a.s",
    ),
    "cs": Abbreviations(
        leading="např tzv tzn t.j tj resp příp popř angl lat ing mgr bc doc mudr judr rndr phdr "
        "sv ul nám vč mj srov",
        either="č s str obr tab kap r t j p m kol spol vyd roč odst písm sb max min cca ph.d csc",
        trailing="atd apod aj atp tis mil mld hod stol s.r.o a.s",
    ),
    "pl": Abbreviations(
        leading="np tzw tzn tj m.in mgr inż hab ul św ks ang łac por zob",
        either="r s w str rys tab godz tys woj",
        trailing="itd itp mln mld",
        numbering="ok art ust poz",
    ),
    "de": Abbreviations(
        leading="z.b d.h bzw bspw ca vgl ggf evtl inkl exkl zzgl bzgl sog hr fr dipl ing engl lat",
        either="z d h s u a o v u.a abb abs bd kap tab str hrsg mio mrd jh geb gem max min co",
        trailing="usw usf ff",
        numbering="art tel jan feb apr aug sep sept okt nov dez",
    ),
    "nl": Abbreviations(
        leading="bijv bv d.w.z o.a m.b.t dhr mevr ir drs ing ca resp zgn",
        trailing="enz",
        numbering="blz art afb",
    ),
    "fr": Abbreviations(
        leading="mme mlle mm p.ex env",
        either="m ex av apr bd ste éd",
        numbering="art chap janv févr avr juil sept oct nov déc tél",
    ),
    "es": Abbreviations(
        leading="sr sra srta sres dra lic ing p.ej ej aprox avda",
        either="d ud uds ee uu",
        numbering="pág págs núm art cap tel",
    ),
    "pt": Abbreviations(
        leading="sr sra dra eng profa exmo p.ex av aprox",
        either="ex",
        numbering="pág págs art cap tel",
    ),
    "it": Abbreviations(
        leading="sig sigg dott ing avv arch cfr es",
        trailing="ecc",
        numbering="pag pagg art cap tel n",
    ),
    "sv": Abbreviations(leading="t.ex bl.a dvs s.k ca jfr", trailing="osv m.m", numbering="kl s"),
}

# Languages that write "3rd" as "3.".
DOTTED_ORDINALS = ["bs", "cs", "da", "de", "et", "fi", "hr", "hu", "is", "lv", "nn", "no", "pl"]
DOTTED_ORDINALS += ["sk", "sl", "sr", "tr"]
